# A system daemon's configuration; see docs/configuration.md. Check it with `cotenant config check`.
version: 1
user: cotenant

defaults:
  time_limit: 24h
  max_priority: 10

# tenants:
#   vision:
#     users: [ana, bo]
#     weight: 3
#     guaranteed: {cpu: 2}
