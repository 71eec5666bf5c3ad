description: Give up after an hour, and let a newer version cancel this one
infra:
  deadlines: {run: 3600}
  onReplace: cancel
