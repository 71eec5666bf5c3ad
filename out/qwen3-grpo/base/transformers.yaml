# Written by tao-compile. Change the inputs and build again; edits here are lost.
templateLabels:
- kind: RayJob
  path: spec/rayClusterSpec/headGroupSpec/template/metadata/labels
- kind: RayJob
  path: spec/rayClusterSpec/workerGroupSpecs[]/template/metadata/labels
commonLabels:
- kind: RayJob
  path: spec/rayClusterSpec/headGroupSpec/template/metadata/labels
- kind: RayJob
  path: spec/rayClusterSpec/workerGroupSpecs[]/template/metadata/labels
commonAnnotations:
- kind: RayJob
  path: spec/rayClusterSpec/headGroupSpec/template/metadata/annotations
- kind: RayJob
  path: spec/rayClusterSpec/workerGroupSpecs[]/template/metadata/annotations
