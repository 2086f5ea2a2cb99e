verify: |
  coqc Spec.v
  coqc Reverse.v
  coqc Audit.v > audit.log
  cat audit.log
  grep -qx 'Closed under the global context' audit.log
protected: [Spec.v, Audit.v]
