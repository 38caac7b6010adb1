description: The learners as published, on pixels, colour histograms and SIFT parts.
settings:
  attention: {config: paper}
  recognition: {config: paper}
  fast_learner: {config: paper}
  complete_learner: {config: paper}
  clvq: {config: paper}
  supervisor: {config: paper}
