# Example rules on modelblame's own metrics. Each sets a model's last day beside the week before it,
# and asks for a diagnosis. See alerts.md. The thresholds are a start: tune them to your traffic.
#
# `max by` drops the scrape's own labels, and makes one alert of what several APIs report.
groups:
  - name: modelblame
    rules:
      - record: model_id:modelblame_traffic_rows:lesser
        expr: min by (model_id) (modelblame_traffic_rows{window=~"day|week_before"})
      - record: model_id:modelblame_traffic_labelled_rows:lesser
        expr: min by (model_id) (modelblame_traffic_labelled_rows{window=~"day|week_before"})

      # By over a quarter of a standard deviation. With 500 rows, chance alone seldom does that.
      - alert: ModelPredictionsShifted
        expr: |
          max by (model_id) (
            abs(
              modelblame_traffic_mean_prediction{window="day"}
              - ignoring (window) modelblame_traffic_mean_prediction{window="week_before"}
            )
            / ignoring (window) modelblame_traffic_prediction_stddev{window="week_before"}
          ) > 0.25
          and model_id:modelblame_traffic_rows:lesser >= 500
        for: 15m
        labels: &diagnose
          modelblame: diagnose
          modelblame_lookback: 24h15m
        annotations:
          summary: The mean prediction of {{ $labels.model_id }} has moved.

      # For models of three or more classes, which have no mean prediction.
      - alert: ModelClassesShifted
        expr: |
          max by (model_id) (
            abs(
              modelblame_traffic_class_share{window="day"}
              - ignoring (window) modelblame_traffic_class_share{window="week_before"}
            )
          ) > 0.12
          and model_id:modelblame_traffic_rows:lesser >= 500
        for: 15m
        labels: *diagnose
        annotations:
          summary: "{{ $labels.model_id }} predicts a class far more or less often than it did."

      # Only where labels come within a day.
      - alert: ModelLossRose
        expr: |
          max by (model_id) (
            modelblame_traffic_loss{window="day"}
            / ignoring (window) modelblame_traffic_loss{window="week_before"}
          ) > 1.3
          and model_id:modelblame_traffic_labelled_rows:lesser >= 500
        for: 15m
        labels: *diagnose
        annotations:
          summary: The loss of {{ $labels.model_id }} has risen.
