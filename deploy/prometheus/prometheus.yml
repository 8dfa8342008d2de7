global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: curbwise
    authorization:
      # curbwise token create prometheus --role viewer > curbwise.token
      credentials_file: curbwise.token
    static_configs:
      - targets: ["127.0.0.1:8080"]
