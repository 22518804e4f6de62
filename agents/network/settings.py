"""The settings that DQN and PPO share, and the capstone's two nested dicts."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agents.network.scaling import Scaling, Standardising
from rlglue import SettingsError, Spec
from rlglue.errors import suggestion
from rlglue.settings import DiscountSettings

Width = Annotated[int, Field(ge=1)]


class DeepSettings(DiscountSettings):
    needs_discount = True

    hidden_units: tuple[Width, ...] = Field((64, 64), max_length=32, description="Widths of the hidden layers.")
    normalise_observations: bool = Field(True, description="Use their running mean and deviation, not their bounds.")

    def scaling(self, spec: Spec) -> Scaling | Standardising:
        """What turns observations into the network's inputs."""
        return Standardising(len(spec.low)) if self.normalise_observations else Scaling(spec.low, spec.high)

    def environment(self, owner: object) -> Spec:
        spec = super().environment(owner)
        if not spec.low:
            name = type(owner).__name__
            raise SettingsError(f"{name} needs vector observations, and the environment's spec has no low and high.")
        return spec


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = list(cls.model_fields)
        if not isinstance(given, dict):
            raise ValueError(f"should be a dict with any of the keys {', '.join(known)}")
        for key in given:
            if key not in known:
                raise ValueError(f"has no key {key!r}.{suggestion(str(key), known)} Its keys: {', '.join(known)}")
        return given


class NetworkConfig(_Section):
    num_hidden_units: int = Field(256, ge=1, description="Width of each hidden layer.")
    num_hidden_layers: int = Field(1, ge=0, le=32, description="Number of hidden layers.")
    state_dim: int | None = Field(None, ge=1, description="Inputs; needed only for an environment without a spec.")
    num_actions: int | None = Field(None, ge=1, description="Outputs; needed only for an environment without a spec.")
    seed: int | None = Field(None, ge=0, description="Seed of the first weights; by default the agent's generator.")


class OptimizerConfig(_Section):
    step_size: float = Field(0.001, ge=0, description="Adam's step size.")
    beta_m: float = Field(0.9, ge=0, lt=1, description="Decay of the mean gradient.")
    beta_v: float = Field(0.999, ge=0, lt=1, description="Decay of the mean squared gradient.")
    epsilon: float = Field(1e-8, ge=1e-15, description="Added to Adam's denominator.")
