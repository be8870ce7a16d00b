devicePlugin:
  config:
    map:
      mixed: |
        version: v1
        flags:
          migStrategy: mixed
