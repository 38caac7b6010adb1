description: The assistant as Heidemann, Bekel, Bax and Ritter published it, by configuration alone.
include: [office_assistant, paper]

actors:
  pointing: {use: skin_pointing}
  outliner: {use: region_outliner}
