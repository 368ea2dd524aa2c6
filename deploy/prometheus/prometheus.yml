global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: stream-fim
    # Compose answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 6066
