SELECT shape, key_index FROM _pipeline_tables WHERE name = {{ mark }}
