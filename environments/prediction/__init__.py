"""The parts of `PredictionTargets`: the table of targets, the learners and the intrinsic rewards."""
