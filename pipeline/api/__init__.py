"""What `import labelmill` gives, and all that the commands call.

Methods import the pipeline inside their bodies, so that each loads no more than it uses.
"""
