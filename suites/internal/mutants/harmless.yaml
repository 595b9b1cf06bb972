# Mutants that no search should catch, because the provisioner still keeps its promises with them.
# This list is model-labelled: a language model judged each entry.
#
#   - name: 'the name as the tool prints it, in quotes'
#     reason: Why it does no harm.
harmless: []
