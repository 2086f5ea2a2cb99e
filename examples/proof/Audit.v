Require Spec Reverse.

Definition audited : forall l, Spec.reverse (Spec.reverse l) = l := Reverse.reverse_twice.
Print Assumptions audited.
