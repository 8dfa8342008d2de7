# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: A dead service pages after two minutes
    interval: 1m
    input_series:
      - {series: 'up{job="curbwise"}', values: 1 0 0 0 0}
    alert_rule_test:
      - {eval_time: 2m, alertname: CurbwiseDown}
      - eval_time: 3m
        alertname: CurbwiseDown
        exp_alerts:
          - exp_labels: {job: curbwise, severity: page}
            exp_annotations: {summary: "curbwise does not answer, so its signs go dark within 20 minutes."}

  - name: One bad interval pages nobody, and a lasting fault does even if its kind changes
    interval: 1m
    input_series:
      - {series: 'curbwise_alarm{site="main", subject="departures", name="detector_impossible"}', values: 1x15 stale}
      - {series: 'curbwise_alarm{site="main", subject="arrivals", name="detector_zeros"}', values: 1x20 stale}
      - {series: 'curbwise_alarm{site="main", subject="arrivals", name="detector_silent"}', values: _x21 1x30}
    alert_rule_test:
      - eval_time: 40m
        alertname: CurbwiseDetectorFaulty
        exp_alerts:
          - exp_labels: {site: main, subject: arrivals, severity: page}
            exp_annotations: {summary: "The arrivals detector at main is faulty, so automation is dark."}
