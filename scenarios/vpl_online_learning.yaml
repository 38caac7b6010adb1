description: Draws Fig. 4 of the VPL paper. Complete training on 2 to 10 objects, then more by fast training.

arguments:
  data: .  # a folder of photos for each object, or the public data folder
  out: vpl_online_learning  # where the figure and its numbers go
  objects: 20  # where the curves end
  seeds: 5  # how many draws of objects are averaged

actors:
  experiment:
    use: cogarch_actors.online_learning:OnlineLearningExperiment
    with: {data: "${data}", out: "${out}", objects: "${objects}", seeds: "${seeds}"}
