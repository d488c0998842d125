version: 1
user: 900
gpu_sharing: time-sliced
history: {jobs: 100, logs: 1GiB}
defaults: {time_limit: 1h30m, memory: 2G}
tenants:
  lab:
    users: [bo, 77]
    weight: 1,5
    guaranteed: {gpu: 4, cpu: 1}
    max_slots: none
    budget: {slot_time: 100h, per: 7d}
  box: {socket: /run/box.sock, run_as: 901, socket_mode: 0660, lend: no}
