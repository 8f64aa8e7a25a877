COPY {{ "_pipeline_stage" if staged else table | quoted }} ({{ shape.columns | listed }})
FROM STDIN (FORMAT text)
