rule_files: [manager.rules.yaml]
tests:
  - name: one replica takes over from another, and then both are gone
    interval: 1m
    input_series:
      - series: leader_election_master_status{name="ctrlsim-manager", instance="a"}
        values: 1x10 stale
      - series: leader_election_master_status{name="ctrlsim-manager", instance="b"}
        values: 0x11 1x18 stale
    alert_rule_test:
      - {eval_time: 20m, alertname: CtrlsimNoLeader}
      - {eval_time: 35m, alertname: CtrlsimNoLeader}
      - eval_time: 37m
        alertname: CtrlsimNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of ctrlsim-manager leads, so nothing is reconciled.

  - name: lasting errors fire, but not a short spell or another operator's
    interval: 1m
    input_series:
      - series: leader_election_master_status{name="ctrlsim-manager", job="ctrlsim", instance="a"}
        values: 1x60
      - series: controller_runtime_reconcile_errors_total{controller="account", job="ctrlsim", instance="a"}
        values: 0+1x60
      - series: controller_runtime_reconcile_errors_total{controller="accountpool", job="ctrlsim", instance="a"}
        values: 0+10x5 50x55
      - series: controller_runtime_reconcile_errors_total{controller="widget", job="other", instance="b"}
        values: 0+1x60
    alert_rule_test:
      - {eval_time: 25m, alertname: CtrlsimReconcileErrors}
      - eval_time: 35m
        alertname: CtrlsimReconcileErrors
        exp_alerts:
          - exp_labels: {severity: warning, controller: account}
            exp_annotations:
              summary: The account controller keeps failing; its logs say why.

  - name: a manager without an election counts as the leader
    interval: 1m
    input_series:
      - series: ctrlsim_leader_election_disabled{job="ctrlsim", instance="a"}
        values: 1x60
      - series: controller_runtime_reconcile_errors_total{controller="account", job="ctrlsim", instance="a"}
        values: 0+1x60
    alert_rule_test:
      - {eval_time: 40m, alertname: CtrlsimNoLeader}
      - eval_time: 40m
        alertname: CtrlsimReconcileErrors
        exp_alerts:
          - exp_labels: {severity: warning, controller: account}
            exp_annotations:
              summary: The account controller keeps failing; its logs say why.

  - name: errors a quarter of an hour apart do not fire, nor does a spell of 28 minutes
    interval: 1m
    input_series:
      - series: leader_election_master_status{name="ctrlsim-manager", job="ctrlsim", instance="a"}
        values: 1x60
      - series: controller_runtime_reconcile_errors_total{controller="account", job="ctrlsim", instance="a"}
        values: 0 1x14 2x14 3x29
      - series: controller_runtime_reconcile_errors_total{controller="accountpool", job="ctrlsim", instance="a"}
        values: 0+1x28 28x31
    alert_rule_test:
      - {eval_time: 31m, alertname: CtrlsimReconcileErrors}
      - {eval_time: 35m, alertname: CtrlsimReconcileErrors}
      - {eval_time: 45m, alertname: CtrlsimReconcileErrors}
