proxy:
  enabled: false
