dashboard:
  greeting: from the file
