groups:
  - name: ctrlsim-manager
    rules:
      - alert: CtrlsimNoLeader
        expr: absent(leader_election_master_status{name="ctrlsim-manager"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of ctrlsim-manager leads, so nothing is reconciled.
      - alert: CtrlsimReconcileErrors
        # Other operators export the same counter, so the Lease's name picks ours.
        expr: |
          sum by (controller) (
            increase(controller_runtime_reconcile_errors_total[20m])
            and on (job, instance) leader_election_master_status{name="ctrlsim-manager"}
          ) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing; its logs say why.
