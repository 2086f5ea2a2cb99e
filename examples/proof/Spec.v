Fixpoint reverse (l : list nat) : list nat :=
  match l with nil => nil | cons x rest => app (reverse rest) (cons x nil) end.
