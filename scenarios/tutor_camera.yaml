description: One camera of the tutor, with its pipeline.

arguments:
  eye: 0  # -1 for the left camera, 1 for the right

actors:
  camera: {use: tutor.py:Camera, with: {eye: "${eye}"}}
  threshold: {use: tutor.py:Threshold}
  measure: {use: tutor.py:Measure}
