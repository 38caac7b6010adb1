description: Teach categories one object at a time, go on without labels, and compare learners.

arguments:
  data: null  # a folder of objects with a categories.csv, or a .npz of features; by default drawn objects
  out: null   # the folder for the report, by default ./lifelong-report; run again to resume
  repeats: 3  # how many orders
  runners: 2  # processes that share the work

actors:
  schedule:
    use: scheduler
    with:
      data: ${data}
      out: ${out}
      repeats: ${repeats}
      learners:
        default: {config: default}
        paper: {config: paper}
      phases:
        - {do: teach, outside: [[60, 115], [180, 235]]}
        - {do: evaluate}
        - {do: bootstrap, within: [[60, 115], [180, 235]]}
        - {do: evaluate}
        - {do: evaluate, every: {objects: 5}}
        - {do: checkpoint, every: {seconds: 30}}
  runner: {use: schedule_runner, replicas: "${runners}"}
