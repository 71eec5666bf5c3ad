# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: v2
name: tao-run
description: Applies one compiled training run.
version: "1.0.0"
