description: The same run on the gb300 profile, reshaped to its nodes
infra:
  profile: gb300
  fit: true
