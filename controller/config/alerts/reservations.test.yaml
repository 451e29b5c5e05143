rule_files: [reservations.rules.yaml]
evaluation_interval: 1m
tests:
  - name: a shortage alerts after 15 minutes, in words that fit its resource
    interval: 1m
    input_series:
      - series: ctrlsim_host_shortage{host="a", zone="east", resource="cpu", pod="one"}
        values: 12x20 stale
      - series: ctrlsim_host_shortage{host="b", zone="east", resource="memory", pod="one"}
        values: 1073741824x10 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: HostOverloaded}
      - eval_time: 15m
        alertname: HostOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, host: a, zone: east, resource: cpu}
            exp_annotations:
              summary: Host a has been short of cpu for 15 minutes.
              description: Evicting empty reservations has not relieved it. Its Overloaded condition gives the amount.
      - {eval_time: 22m, alertname: HostOverloaded}

  - name: the eleventh eviction in an hour alerts, across a change of leader
    interval: 1m
    input_series:
      - series: ctrlsim_reservation_evictions_total{host="a", zone="east", pod="one"}
        values: 0x70 6x5 stale
      - series: ctrlsim_reservation_evictions_total{host="a", zone="east", pod="two"}
        values: _x77 0x40 5x90
      - series: ctrlsim_reservation_evictions_total{host="b", zone="east", pod="two"}
        values: 0x70 9x140
    alert_rule_test:
      - {eval_time: 110m, alertname: HostEvictingOften}
      - eval_time: 125m
        alertname: HostEvictingOften
        exp_alerts:
          - exp_labels: {severity: warning, host: a, zone: east}
            exp_annotations:
              summary: More than 10 reservations were evicted from host a in an hour.
              description: Its capacity may be flapping, or it may hold many small slots.
      - {eval_time: 200m, alertname: HostEvictingOften}
