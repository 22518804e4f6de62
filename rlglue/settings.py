"""Typed settings behind the course's plain dicts."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError

from rlglue.errors import SettingsError, suggestion
from rlglue.fingerprint import reach
from rlglue.seeds import generator_of
from rlglue.spec import Spec

SUPPLIED = frozenset({"seed", "spec", "num_actions", "num_states"})  # by the experiment and the glue
_PLAIN = {int, float, str, type(None), Spec}


class Settings(BaseModel):
    """The settings of a class, which names its model in a class attribute `Settings`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    seed: int | None = Field(None, ge=0, description="Seed of the class's generator; an experiment sets it per run.")

    @classmethod
    def read(cls, owner: object, info: Mapping[str, Any] | None) -> Self:
        """Validate the dict that `owner` was given, or raise one `SettingsError` that names every fault."""
        info = dict(info or {})
        is_plain = _PLAIN.issuperset(map(type, info.values()))  # the usual case, which every run repeats
        if not is_plain:
            info = {
                key: item.tolist() if isinstance(item, np.ndarray | np.generic) else item for key, item in info.items()
            }
        name = type(owner).__name__
        if not info.keys() <= cls.__pydantic_fields__.keys():
            foreign = [key for key in info if key not in cls.__pydantic_fields__]
            if unknown := cls.unknown(type(owner), foreign):
                known = [key for key in cls.model_fields if key not in SUPPLIED]
                faults = " ".join(f"{name} has no setting {key!r}.{suggestion(str(key), known)}" for key in unknown)
                raise SettingsError(f"{faults} Its settings: {', '.join(known) or 'none'}.")
            info = {key: value for key, value in info.items() if key not in foreign}
        try:
            settings = cls.__pydantic_validator__.validate_python(info)
        except ValidationError as error:
            raise SettingsError(f"{name}: {_explain(error, info)}.") from None
        for key, given in () if is_plain else info.items():
            if _took_truth_for_number(given, getattr(settings, key)):
                raise SettingsError(f"{name}: {key}={given!r} has a truth value where a number belongs.")
        return settings

    def new_generator(self) -> np.random.Generator:
        """A new `np.random.default_rng(self.seed)`. In an experiment this way is quicker, which short runs feel."""
        return generator_of(self.seed)

    @classmethod
    def unknown(cls, owner: type, keys: Any) -> list[str]:
        """The keys that neither this model knows nor the code of a subclass that inherits the model reads."""
        author = next((base for base in owner.__mro__ if "Settings" in vars(base)), owner)
        own_keys = reach(owner).strings - reach(author).strings if author is not owner else set()
        return [key for key in keys if key not in cls.model_fields and key not in own_keys]


class AgentSettings(Settings):
    """What every agent is told. With a course environment, which has no spec, the user gives one of these.

    Two class attributes say which actions the agent can deal with. `environment` refuses a spec that has others.
    """

    takes_real_actions: ClassVar[bool] = False
    obeys_legal_actions: ClassVar[bool] = True

    spec: SkipValidation[Any] = Field(None, description="The environment's Spec.")
    num_actions: int | None = Field(None, ge=1, description="Number of actions.")
    num_states: int | None = Field(None, ge=1, description="Number of discrete states.")

    def environment(self, owner: object) -> Spec:
        """The spec of the environment that `owner` will run on, or an error if its actions do not suit."""
        spec, name = self._given_spec(owner), type(owner).__name__
        if spec.action_low and not self.takes_real_actions:
            raise SettingsError(
                f"{name} needs discrete actions, but the environment's are real numbers. Try ActorCritic."
            )
        if spec.legal_actions is not None and not self.obeys_legal_actions:
            raise SettingsError(
                f"{name} needs every action to be legal in every state, but the environment has legal_actions. "
                "Try QLearning."
            )
        return spec

    def _given_spec(self, owner: object) -> Spec:
        if isinstance(self.spec, Spec):
            return self.spec
        if isinstance(self.spec, Mapping):
            return Spec(**self.spec)
        if self.num_actions is None:
            raise SettingsError(
                f"{type(owner).__name__} needs to know the environment, which sets no `self.spec` to a Spec. In "
                "env_init, write self.spec = Spec(num_actions=..., num_states=...), with low and high in place of "
                "num_states for vectors. Or give the agent that Spec as its setting `spec`."
            )
        return Spec(num_actions=self.num_actions, num_states=self.num_states)


class DiscountSettings(AgentSettings):
    """For an agent that discounts. Unless the user gives `gamma`, it is the environment's own discount.

    The default of `gamma` serves where the environment names none. With `needs_discount` it also replaces a discount
    of 1, under which the values of a network or a learned model tend to run away.
    """

    needs_discount: ClassVar[bool] = False

    gamma: float = Field(0.99, ge=0, le=1, description="Discount; by default the environment's, if it has one.")

    @classmethod
    def read(cls, owner: object, info: Mapping[str, Any] | None) -> Self:
        settings = super().read(owner, info)
        if "gamma" in settings.model_fields_set or settings.spec is None:
            return settings
        discount = settings._given_spec(owner).discount
        if discount is None or (discount == 1 and cls.needs_discount):
            return settings
        return settings.model_copy(update={"gamma": discount})


def _took_truth_for_number(given: object, read: object) -> bool:
    """Whether validation has turned True or False into 1 or 0, at any depth."""
    if given is read:
        return False
    if isinstance(given, bool | np.bool_):
        return isinstance(read, int | float) and not isinstance(read, bool)
    if isinstance(read, BaseModel):
        read = dict(read)
    if isinstance(given, Mapping) and isinstance(read, Mapping):
        return any(_took_truth_for_number(given[key], read.get(key)) for key in given)
    if isinstance(given, list | tuple | np.ndarray) and isinstance(read, list | tuple):
        return any(map(_took_truth_for_number, given, read))
    return False


def _explain(error: ValidationError, info: Mapping[str, Any]) -> str:
    """One clause for each faulty key. A union type gives several complaints, of which a range tells the most."""
    clauses: dict[object, str] = {}
    for fault in sorted(error.errors(), key=lambda fault: fault["type"].endswith(("_type", "_parsing"))):
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should").rstrip(".")
        key = str(fault["loc"][0]) if fault["loc"] else ""
        given = f"{key}={info[key]!r} " if key in info else f"{key}: " if key else ""
        clauses.setdefault(key, given + message[0].lower() + message[1:] if given else message)
    return "; ".join(clauses.values())
