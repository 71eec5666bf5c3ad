# Written by tao-compile. Change the inputs and build again; edits here are lost.
objects: {}
