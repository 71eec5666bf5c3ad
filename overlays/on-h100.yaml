description: The same run on the h100 profile, reshaped to its nodes
infra:
  profile: h100
  fit: true
