repo:
  namespace: gputrace
  api: v2.0
