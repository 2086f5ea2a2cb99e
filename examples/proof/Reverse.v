Require Import Spec.

(* humanize:freeze *)
Theorem reverse_twice : forall l, reverse (reverse l) = l.
(* humanize:unfreeze *)
Admitted.
