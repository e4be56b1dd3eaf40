scenario: 1
pods:
  - {job: fail, do: exit 1 after 2s, logs: something went wrong}
  - {job: stuck, do: never pull}
  - do: succeed after 5s
steps:
  - after: 0s
