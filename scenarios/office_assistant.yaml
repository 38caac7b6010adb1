description: Point at a thing, name it, and later ask where it is.
include: [default]

arguments:
  camera: auto      # auto, an index, a video, an image, a folder, a ROS 2 bag, a URL, browser, client or simulated
  topic: null       # the image topic of a bag that has several
  microphone: auto  # auto, none, an index, a sound file, a video, a URL, browser or client
  memory: null      # the folder that keeps what is taught; by default in your data folder
  learner: null     # a scikit-learn classifier in VPL's place, as module:Class or file.py:Class

settings:
  recognition: {learner: "${learner}"}

external: [utterance, select, client/*, memory/*, question/ask, question/answer, speaking, show_maps]

# The assistant does without these, so the actors that write or answer them may be left out.
optional:
  [source/*, listening/*, replay, buttons, menu, adapt_skin, naming, sightings, glimpse, regions,
   categorised, categorise, unlearn, model/complete, pointing]

# A process takes about 70 MB and most of a second to start, so light actors share one.
actors:
  camera: {use: camera, with: {source: "${camera}", topic: "${topic}"}}
  microphone: {use: microphone, process: light, with: {source: "${microphone}"}}
  speech: {use: speech}
  attention: {use: attention, process: light}
  pointing: {use: pointing}
  outliner: {use: outliner}
  tracking: {use: tracking, process: tracking}
  scene: {use: scene, process: tracking}
  recognition: {use: recognition}
  fast_learner: {use: fast_learner, process: learning}
  complete_learner: {use: complete_learner}
  clvq: {use: clvq, process: learning}
  supervisor: {use: supervisor, process: learning}
  questioner: {use: questioner, process: light}
  dialogue: {use: dialogue, process: light}
  menu: {use: menu, process: light}
  memory: {use: memory, process: light, with: {folder: "${memory}"}}
  display: {use: display, process: light}
  demo: {use: demo, process: light}

# What an actor must do to take the place of one of these. docs/roles.md has what it must promise.
roles:
  attention: {writes: [regions]}
  pointing: {writes: [pointing]}
  tracking: {reads: [frame, unfollow], writes: [tracks], answers: [follow]}
  speech: {writes: [utterance]}
  recognition: {reads: [frame, [model, catalogue]], writes: [found]}
  fast_learner: {reads: [catalogue], writes: [model]}
  complete_learner: {reads: [catalogue], writes: [model/complete]}
  clvq: {reads: [catalogue], writes: [categorised], answers: [categorise]}
