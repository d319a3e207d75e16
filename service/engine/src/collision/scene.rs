//! Placed copies of models: one tree over the placements, and one in each model.

use std::ops::ControlFlow;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{
    CollisionError, Deferred, DeferredFile, Element, Hit, Ignore, Model, Pool, Result, Solid, Visit, Wetness,
    choose_pool,
};
use crate::bake::Triangles;
use crate::budget::Budget;
use crate::bvh::Bvh;
use crate::geometry::{Bounds, is_within};

/// One copy of a model.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    to_model: DAffine3,
    bounds: Bounds,
    model: u32,
    is_prop: bool,
}

impl Placement {
    /// `model` is an index into the scene's, and `bounds` is a box around the copy. `None` if the copy is squashed
    /// flat, or is not within [`Triangles::MAX_COORDINATE`] of the origin.
    pub fn new(model: u32, to_world: DAffine3, bounds: Bounds, is_prop: bool) -> Option<Self> {
        let to_model = Some(to_world).filter(|it| it.matrix3.determinant().abs() > 1e-18)?.inverse();
        let is_sound =
            to_model.is_finite() && [bounds.min, bounds.max].iter().all(|&it| is_within(it, Triangles::MAX_COORDINATE));
        is_sound.then_some(Self { to_model, bounds, model, is_prop })
    }

    /// As [`Placement::new`], from the box of the model in its own frame.
    pub fn of_box(model: u32, to_world: DAffine3, own: Bounds, is_prop: bool) -> Option<Self> {
        Self::new(
            model,
            to_world,
            Some(own).filter(|own| own.min.is_finite()).map(|own| placed(own, to_world))?,
            is_prop,
        )
    }
}

/// A box around `bounds` once that has been moved by `transform`.
fn placed(bounds: Bounds, transform: DAffine3) -> Bounds {
    let center = transform.transform_point3(bounds.min.midpoint(bounds.max));
    let half = transform.matrix3.abs() * (bounds.max - bounds.min) / 2.0;
    Bounds { min: center - half, max: center + half }
}

/// Models and their placements.
pub struct Scene {
    models: Vec<Deferred<Arc<Model>>>,
    placements: Vec<Placement>,
    bvh: Bvh,
    /// Over the placements that are no props, which alone hold liquids.
    buildings: (Vec<u32>, Bvh),
    bounds: Bounds,
}

impl Scene {
    /// Each placement's model must be among `models`.
    pub fn new(models: Vec<Deferred<Arc<Model>>>, mut placements: Vec<Placement>) -> Self {
        placements.shrink_to_fit();
        let boxes = || placements.iter().map(|placement| placement.bounds);
        let buildings: Vec<u32> =
            (0..).zip(&placements).filter(|(_, it)| !it.is_prop).map(|(index, _)| index).collect();
        let over_buildings = Bvh::new(buildings.iter().map(|&index| placements[index as usize].bounds));
        let (bvh, bounds) = (Bvh::new(boxes()), boxes().fold(Bounds::EMPTY, Bounds::union));
        Self { models, placements, bvh, buildings: (buildings, over_buildings), bounds }
    }

    /// One model, where it stands.
    pub fn of(model: Model) -> Self {
        let placement = Placement::new(0, DAffine3::IDENTITY, model.bounds(), false);
        Self::new(vec![Deferred::ready(Arc::new(model))], placement.into_iter().collect())
    }

    /// Visits the buildings that `region` is in or over.
    fn buildings_under<E>(
        &self,
        region: Bounds,
        mut visit: impl FnMut(&Placement) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (buildings, bvh) = &self.buildings;
        let column = Bounds { min: region.min.with_y(f64::MIN), ..region };
        bvh.overlapping(column, |building| visit(&self.placements[buildings[building as usize] as usize]))
    }
}

impl Element for Scene {
    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn memory_bytes(&self) -> usize {
        let models = self.models.iter().filter_map(Deferred::peek).map(|model| model.memory_bytes());
        let buildings = size_of_val(&*self.buildings.0) + self.buildings.1.memory_bytes();
        size_of_val(&*self.models)
            + size_of_val(&*self.placements)
            + self.bvh.memory_bytes()
            + buildings
            + models.sum::<usize>()
    }

    fn first_hit(&self, from: DVec3, to: DVec3, ignore: Ignore, budget: &mut Budget) -> Result<Option<Hit>> {
        let mut first = None;
        let nodes = self.bvh.along(from, to, |index, limit| {
            budget.tick(1)?;
            let placement = &self.placements[index as usize];
            if ignore.props && placement.is_prop {
                return Ok::<_, CollisionError>(());
            }
            let model = self.models[placement.model as usize].get(budget)?;
            let [start, end] = [from, from.lerp(to, *limit)].map(|end| placement.to_model.transform_point3(end));
            if !(ignore.props && model.is_prop)
                && let Some((fraction, triangle)) = model.first_hit(start, end, budget)?
            {
                *limit *= fraction;
                first = Some((*limit, placement, model, triangle));
            }
            Ok(())
        })?;
        budget.tick(nodes / 4)?;
        Ok(first.map(|(fraction, placement, model, triangle)| {
            let [a, b, c] = model.triangle(triangle);
            Hit::new(fraction, placement.to_model.matrix3.transpose() * (b - a).cross(c - a), to - from)
        }))
    }

    fn solids(&self, region: &Bounds, budget: &mut Budget, visit: Visit) -> Result<ControlFlow<()>> {
        // The walk ends with `None` once `visit` has seen enough.
        let ended = self.bvh.overlapping(*region, |index| {
            let Placement { to_model, model, .. } = self.placements[index as usize];
            let to_world = to_model.inverse();
            let own = placed(region.overlap(self.bounds.grown(1.0)), to_model);
            self.models[model as usize].get(budget)?.triangles_in(own, |triangle| {
                budget.tick(1).map_err(CollisionError::from)?;
                let triangle = triangle.map(|corner| to_world.transform_point3(corner));
                let has_ended = Bounds::around(triangle).touches(region) && visit(Solid::Triangle(triangle)).is_break();
                if has_ended { Err(None) } else { Ok(()) }
            })
        });
        match ended {
            Ok(()) => Ok(ControlFlow::Continue(())),
            Err(error) => error.map_or(Ok(ControlFlow::Break(())), Err),
        }
    }

    fn hollows(&self, point: DVec3, budget: &mut Budget) -> Result<bool> {
        Ok(self.ground(point, budget)?.is_some())
    }

    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness> {
        let mut most = Wetness::Dry;
        self.buildings_under(*region, |placement| {
            let sheets = &self.models[placement.model as usize].get(budget)?.sheets;
            budget.tick(1 + sheets.len() as u32 / 8)?;
            if !sheets.is_empty() {
                let own = placed(*region, placement.to_model);
                most = sheets.iter().map(|sheet| sheet.wetness(&own)).fold(most, Wetness::max);
            }
            Ok::<_, CollisionError>(())
        })?;
        Ok(most)
    }

    fn may_be_wet(&self, region: &Bounds, budget: &mut Budget) -> bool {
        let mut is_dry = |placement: &Placement| {
            self.models[placement.model as usize].get(budget).is_ok_and(|it| it.sheets.is_empty())
        };
        self.buildings_under(*region, |placement| is_dry(placement).then_some(()).ok_or(())).is_err()
    }

    fn pool(&self, point: DVec3, budget: &mut Budget) -> Result<Option<Pool>> {
        let mut chosen = None;
        self.buildings_under(Bounds { min: point, max: point }, |placement| {
            budget.tick(1)?;
            let own = placement.to_model.transform_point3(point);
            let scale = placement.to_model.matrix3.y_axis.length_recip();
            self.models[placement.model as usize].get(budget)?.liquids(own, budget, |liquid, level| {
                chosen = choose_pool(chosen, Pool { liquid, level: Some(point.y + scale * (level - own.y)) }, point.y);
            })?;
            Ok::<_, CollisionError>(())
        })?;
        Ok(chosen)
    }

    fn deferred(&self) -> Vec<&dyn DeferredFile> {
        self.models.iter().map(|model| model as _).collect()
    }
}
