options:
  colour: {type: string, default: blue}
