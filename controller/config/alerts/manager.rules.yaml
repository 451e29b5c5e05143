groups:
  - name: ctrlsim-manager
    rules:
      - alert: CtrlsimNoLeader
        expr: absent(leader_election_master_status{name="ctrlsim-manager"} == 1 or ctrlsim_leader_election_disabled)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of ctrlsim-manager leads, so nothing is reconciled.
      - alert: CtrlsimReconcileErrors
        # Other operators export the same counter, so the leader's metrics pick ours.
        # A failing reconcile is tried again within a minute, or after a validation's
        # cooldown. The window lasts past the final error, so it is added to the 30 minutes.
        expr: |
          sum by (controller) (
            increase(controller_runtime_reconcile_errors_total[4m])
            and on (job, instance) (leader_election_master_status{name="ctrlsim-manager"} or ctrlsim_leader_election_disabled)
          ) > 0
        for: 34m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing; its logs say why.
