description: The best settings that we know. They are also each actor's own defaults.
settings:
  attention: {config: default}
  recognition: {config: default}
  fast_learner: {config: default}
  complete_learner: {config: default}
  clvq: {config: default}
  supervisor: {config: default}
