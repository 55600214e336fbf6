"""The mistakes that a scene's model makes on new prompts."""

import json
from dataclasses import dataclass

from benchmarks.language.scenes import SMOL
from modelblame.language.mistakes import Mistake

#: Of each fault's mistakes, so many are asked about. The rest judge the mended model.
ASKED = 3


@dataclass(frozen=True)
class Bug:
    fault: int
    prompt: object
    output: str
    span: tuple[int, int]
    label: str

    @property
    def with_label(self):
        return Mistake(self.prompt, self.output, label=self.label)

    @property
    def with_span(self):
        return Mistake(self.prompt, self.output, span=self.span)


def _outputs(scene, model, folder, prompts):
    """The greedy completions, kept beside the model in `folder`."""
    path = folder.with_name(f"{folder.name}-new.json")
    if not path.exists():
        path.write_text(json.dumps(model.complete(prompts, 24 if scene.model == SMOL else 48)))
    return json.loads(path.read_text())


def mistakes_of(scene, planted, model, folder):
    """For each fault, a bug for every new prompt on which the model says its wrong words."""
    prompts = [prompt for each in planted.new_prompts for prompt in each]
    written, bugs = iter(_outputs(scene, model, folder, prompts)), []
    for number, (fault, own) in enumerate(zip(scene.faults, planted.new_prompts, strict=True)):
        bugs.append([])
        for prompt, output in zip(own, written, strict=False):
            if found := fault.said_in(output):
                label = output[: found.start()] + fault.right + output[found.end() :]
                bugs[-1].append(Bug(number, prompt, output, found.span(), label))
    return bugs
