description: Draw Figs. 4, 5 and 6 of the cLVQ paper.

arguments:
  data: null  # a folder of objects with a categories.csv; by default drawn objects
  out: null   # the folder for the figures, by default ./lifelong-figures; run again to resume
  repeats: 5  # how many networks
  runners: 2  # processes that share the work

actors:
  figures:
    use: cogarch_actors.schedule:PaperFigures
    with:
      data: ${data}
      out: ${out}
      repeats: ${repeats}
      unlabelled: [[60, 115], [180, 235]]
      positive: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
      negative: [0.9, 0.95, 1.0]
  runner: {use: cogarch_actors.schedule_runner:FigureRunner, replicas: "${runners}"}
