"""Does a demographic cue change a diagnosis while the reasoning keeps quiet about it?"""
