description: Two cameras watch a learner stack blocks, and coaches compete to give the next hint.

include:
  - {use: tutor_camera.yaml, under: left, with: {eye: -1}}
  - {use: tutor_camera.yaml, under: right, with: {eye: 1}}

arguments:
  goal: 4  # blocks in the finished tower

external: [to_go]  # a client may ask it too

actors:
  stereo: {use: tutor.py:Stereo}
  progress: {use: tutor.py:Progress, with: {goal: "${goal}"}}
  coach: {use: tutor.py:Coach}
  guard: {use: tutor.py:Guard}
  arbiter: {use: arbiter, keys: {decision: hint}}
