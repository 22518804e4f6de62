"""Each fault that a probe can find: why it matters, and the likely fix."""

DIAGNOSES = {
    # Either side
    "crash": ("No run can finish", "Correct that line, or check on the class's own problem with --env and --env-set"),
    "missing-setting": ("It cannot start without it", "Give it with --set, or with --env-set for an environment"),
    "not-reproducible": (
        "Nobody can repeat or verify its results",
        'Draw only from a generator made at init, as in np.random.default_rng(info["seed"])',
    ),
    "constant-seed": (
        "All runs draw the same numbers, so the standard error is too small",
        'Seed the generator from info["seed"], not from a constant',
    ),
    "shared-state": (
        "Each run inherits from the one before, so runs are not independent",
        "Move class attributes, globals and mutable default arguments that change into self, at init",
    ),
    "stale-init": (
        "When the glue is reused, a run inherits from the one before",
        "Create everything that changes in agent_init or env_init, not in __init__",
    ),
    "does-not-compile": ("Experiments compile it, and will stop there", "Change that, or remove @compiled"),
    "modes-disagree": (
        "The debugger would show another run than the experiment makes",
        "Look for integers that overflow, for sums of NumPy truth values and for state kept outside self",
    ),
    # Environments
    "wrong-return": (
        "The glue cannot hand that to an agent",
        "Return the observation from env_start, and (reward, observation, terminal) from env_step",
    ),
    "wrong-order": ("The agent would learn from the wrong numbers", "Return (reward, observation, terminal)"),
    "wrong-shape": (
        "Agents size their tables and features once",
        "Return the same kind of observation every time, and declare that kind in self.spec",
    ),
    "out-of-bounds": (
        "Tables and features are laid out for the declared range",
        "Clip the state, or declare the true range in self.spec",
    ),
    "reward-not-finite": (
        "One such reward ruins every value that it reaches",
        "Look for a division by 0 or a log of 0",
    ),
    "reused-observation": (
        "An agent that remembers S finds S′ in its place",
        "Return a new array each time, as in self.state.copy()",
    ),
    "episode-leak": (
        "An episode's outcome depends on the one before",
        "Reset all of the episode's state in env_start, or if the world is meant to change, use --skip episodes",
    ),
    "dead-end": ("No agent can go on", "Return terminal=True on reaching that state, or give it a legal action"),
    "wrong-model": (
        "Dynamic programming and the true values would be those of another problem",
        "Make model() and env_step follow one rule, with Model.END for a step that terminates",
    ),
    "wrong-dynamics": (
        "Agents would be solving another problem",
        "Compare env_start and env_step with the task's rules",
    ),
    # Agents
    "illegal-action": (
        "The environment cannot take it",
        "Return one from both agent_start and agent_step: a discrete action is an integer from 0 to num_actions − 1",
    ),
    "wrong-action-values": ("Plots and probes read them", "Return one finite number for each action"),
    "legal-actions-ignored": (
        "The glue will refuse it",
        'Choose only among the actions that agent_info["spec"].legal_actions[state] allows, also when exploring',
    ),
    "wrong-state-value": ("RMSVE and the probes read it", "Return one finite number from state_value"),
    "greedy-action-has-effect": (
        "Watching a run would change it",
        "Draw no random number and store nothing in greedy_action",
    ),
    "changed-observation": (
        "The array may be the environment's own state",
        "Compute a new array: x = observation / scale, not observation /= scale",
    ),
    # Learning rules
    "never-learns": ("Its curve will stay flat", "Store the update, as in q[s, a] += step_size * delta"),
    "wrong-algorithm": ("It learns other values than it should", "Compare its target with the algorithm's equation"),
    "wrong-update": ("It learns the wrong numbers", "Work this transition out on paper, and compare it with the code"),
    "wrong-planning": (
        "Planning then spoils what experience taught",
        "Store every transition, draw from all that is stored, and update as for a real step",
    ),
    "wrong-policy": ("It does not act on what it knows", "Look at how it turns the present state into an action"),
    "wrong-start": ("Its first steps will not be those intended", "Look at how agent_init fills the values or weights"),
    "wrong-features": ("It generalises to the wrong states", "Look at how a state is scaled and turned into indices"),
    "wrong-answer": ("The notebook's plots and tests read it", "Look at agent_message, and at what it returns"),
    "terminal-reward-ignored": (
        "Where only the goal pays, it learns nothing",
        "In agent_end, move the last action's value toward the reward",
    ),
    "step-reward-ignored": (
        "It cannot see costs or gains on the way",
        "In agent_step, the target is reward + discount * the next state's value",
    ),
    "wrong-state": (
        "It learns values for the wrong places",
        "Update the previous state, and then store the new one, in agent_start and in agent_step",
    ),
    "wrong-action": (
        "It reinforces actions that did not earn the reward",
        "Update the previous action alone, and only then store the new one",
    ),
    "wrong-sign": ("It learns to do badly", "Add step_size * (target − value), and choose the highest value"),
    "step-size-ignored": ("Tuning it does nothing", "Multiply the error by the step size in every update"),
    "epsilon-ignored": (
        "It does not explore as much as its settings say",
        "In agent_start and agent_step, act at random when rng.random() < epsilon",
    ),
    "action-never-explored": (
        "It may never find the best action",
        "Draw from all of them: the upper end of integers(num_actions) is already excluded",
    ),
    "ties-not-random": (
        "Values start equal, so one action is favoured and exploration suffers",
        "Choose at random among np.flatnonzero(q == q.max()), in place of np.argmax(q)",
    ),
    "no-bootstrapping": (
        "It cannot learn to act for a later reward",
        "In agent_step, add discount * the value of the new state to the target",
    ),
    "discount-ignored": (
        "It solves another problem than the one that was set",
        "Multiply the next state's value by the discount",
    ),
    "traces-kept": ("Actions are credited with another episode's rewards", "Clear the traces in agent_start"),
    "bootstraps-past-end": (
        "A terminal state is worth 0, so the values are biased and may grow without bound",
        "Make the reward alone the target of a terminal transition, also in replay and planning",
    ),
    "wrong-target": (
        "The values converge to the wrong numbers",
        "The target is reward + discount * the next state's value, for Sarsa that of the action it returns",
    ),
    "wrong-expectation": (
        "The values are not those of the policy that it follows",
        "Give every action ε / num_actions, and share 1 − ε more among the greedy ones",
    ),
}
