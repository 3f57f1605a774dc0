"""Numba's pipeline, told that loops are short.

A rule loops over a handful of actions. LLVM would unroll and vectorise each such loop for thousands, and getting in
and out of that code costs more than the loop itself.
"""

from typing import Any

from numba.core import compiler, lowering, typed_passes
from numba.core.compiler_machinery import register_pass


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "abm_short_loops"
    lowering_class = _Lower


class ShortLoops(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, text) for step, text in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
