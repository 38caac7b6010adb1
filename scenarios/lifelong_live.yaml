description: The office assistant, with a schedule that learns beside it from the live camera.
include: [office_assistant]

arguments:
  out: null  # the folder for the report; by default ./lifelong-report

actors:
  schedule:
    use: cogarch_actors.schedule_live:LiveScheduler
    with:
      out: ${out}
      categories: [red, green, blue, yellow, white, box, can, cup, bottle]
      phases:
        - {do: teach, every: {seconds: 1}}
        - {do: bootstrap, every: {idle: 20}}
        - {do: evaluate, every: {objects: 1}}
