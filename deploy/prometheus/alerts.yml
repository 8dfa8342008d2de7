# docs/runbook.md says what to do about each alarm.
groups:
  - name: curbwise
    rules:
      - alert: CurbwiseDown
        expr: up{job="curbwise"} == 0 or absent(up{job="curbwise"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: curbwise does not answer, so its signs go dark within 20 minutes.

      - alert: CurbwiseRestarting
        expr: changes(process_start_time_seconds{job="curbwise"}[30m]) > 3
        labels: {severity: page}
        annotations:
          summary: curbwise keeps restarting. Its log says why.

      - alert: CurbwiseNotDeciding
        expr: curbwise_decision_age_seconds > 25 * 60
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.site }} has made no decision for 25 minutes."

      - alert: CurbwiseCannotControl
        expr: >-
          curbwise_alarm{name=~"broker_unreachable|journal_failing|decision_failed|sign_unreachable|sign_refused|sign_unfit|sign_differs|sent_to_closure|feed_unread"}
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.name }} {{ $labels.site }} {{ $labels.subject }}"

      # One bad reading clears by itself with the next.
      - alert: CurbwiseDetectorFaulty
        expr: >-
          max by (site, subject)
          (curbwise_alarm{name=~"detector_silent|detector_frozen|detector_zeros|detector_impossible|detector_clock|detector_no_speed|detector_unit"})
        for: 35m
        labels: {severity: page}
        annotations:
          summary: "The {{ $labels.subject }} detector at {{ $labels.site }} is faulty, so automation is dark."

      - alert: CurbwiseFeedFaulty
        expr: curbwise_alarm{name=~"feed_needed|feed_malformed|feed_silent|feed_incomplete|feed_unreachable"}
        for: 35m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.name }} {{ $labels.site }} {{ $labels.subject }}"

      - alert: CurbwiseLaneChanged
        expr: curbwise_alarm{name=~"lane_silent|lane_empty|lane_frozen|lane_added"}
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.name }} {{ $labels.site }} {{ $labels.subject }}"

      - alert: CurbwiseFlightsDoubtful
        expr: curbwise_alarm{name=~"flights_unusual|flights_quiet"}
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.name }} {{ $labels.site }} {{ $labels.subject }}"

      - alert: CurbwiseNeedsAttention
        expr: >-
          curbwise_alarm{name=~"broker_session_lost|broker_queue_full|broker_queue_gap|broker_queue_left|messages_unclaimed|influx_unreachable|influx_differs|notify_failing|disk_low|clock_jumped|detector_clock_skew|model_damaged|refit_failed|sign_local|sign_control_mode|sign_outranked|sign_errors"}
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.name }} {{ $labels.site }} {{ $labels.subject }}"

      - alert: CurbwiseModelStale
        expr: curbwise_model_age_seconds > 7 * 86400
        labels: {severity: ticket}
        annotations:
          summary: "The model of {{ $labels.site }} is over a week old."

      - alert: CurbwiseInputRefused
        expr: increase(curbwise_set_aside_total[1h]) > 4
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.site }} keeps receiving messages that it cannot use. `curbwise export set-aside` lists them."
