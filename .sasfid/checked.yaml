# The parameters are valid. While they name outside files this is NaN, which never equals itself, so that DVC
# has `inputs` look at those files on every run.
outside_files: none
# What the `fit` stage watches, since DVC fails on a block that params.yaml lacks.
fit: none
