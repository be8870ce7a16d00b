allowed: true
