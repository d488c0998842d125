# Scrapes a daemon that has `http: {listen: 9400}`. Without `authorization`, the series of tenants
# are left out. Prometheus must be able to read the file, which may be the daemon's `token_file`.
scrape_configs:
  - job_name: cotenant
    scrape_interval: 15s
    authorization:
      credentials_file: /etc/cotenant.token
    static_configs:
      - targets: ["127.0.0.1:9400"]
