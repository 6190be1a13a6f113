"""What both learned planners put in order: a drawing as parts, each made of components."""
