resources:
- account.yaml
- role.yaml
- leader_election_role.yaml
- editor_role.yaml
# - admin_binding.yaml
